from pathlib import Path

from setuptools import find_packages, setup

# Packed inside the package, so that an installed copy adds no second top-level name.
BUNDLED = {
    "facerecon_tf.bundled.experiments": "experiments",
    "facerecon_tf.bundled.experiments.results": "experiments/results",
    "facerecon_tf.bundled.weights": "weights",
}

setup(
    name="facerecon-tf",
    version="0.1.0",
    description="Reconstructing Obfuscated Human Faces (Trinidad, 2017) in TensorFlow and Keras",
    long_description=Path(__file__).with_name("README.md").read_text(encoding="utf-8"),
    long_description_content_type="text/markdown",
    license="MIT",
    python_requires=">=3.11",
    packages=[*find_packages(include=["facerecon_tf*"]), *BUNDLED],
    package_dir=BUNDLED,
    package_data={package: ["*.csv", "*.json", "*.npz", "*.md"] for package in BUNDLED},
    install_requires=[
        "absl-py",
        "filelock",
        "h5py",
        "keras>=3.16",
        "matplotlib",
        "numpy>=2",
        "opencv-python-headless",  # opencv-python without libGL, which servers lack
        "pillow",
        "pillow-heif",
        "platformdirs",
        "pooch",
        "scikit-image",
        "scipy",
        "tensorboard",
        "tensorflow>=2.22",
        "threadpoolctl",
        "tqdm",
    ],
    extras_require={
        "audit": ["dlib-bin", "face_recognition_models"],
        "benchmark": ["torch"],
        "dev": ["ai-edge-litert", "imageio-ffmpeg", "mypy", "pytest", "ruff"],
        "gpu": ["tensorflow[and-cuda]"],
    },
    entry_points={"console_scripts": ["facerecon = facerecon_tf.cli.main:main"]},
)
