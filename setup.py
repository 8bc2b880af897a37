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
    # `make test-oldest` runs the tests on these lower bounds.
    install_requires=[
        "absl-py>=2.1.0",
        "filelock>=3.16.0",
        "h5py>=3.12.1",
        "keras>=3.12.0",
        "matplotlib>=3.10.0",
        "numpy>=2.2.0",
        "opencv-python-headless>=4.12.0.88",  # opencv-python without libGL, which servers lack
        "pillow>=11.3.0",
        "pillow-heif>=1.1.0",
        "platformdirs>=4.0.0",
        "pooch>=1.8.0",
        "scikit-image>=0.25.0",
        "scipy>=1.15.0",
        "tensorboard>=2.20.0",
        "tensorflow>=2.20.0",
        "threadpoolctl>=3.5.0",
        "tqdm>=4.66.0",
    ],
    extras_require={
        "audit": ["dlib-bin>=19.24.6", "face_recognition_models"],
        "benchmark": ["torch"],
        "dev": ["ai-edge-litert", "imageio-ffmpeg", "mypy", "pytest", "pytest-xdist", "ruff"],
        "gpu": ["tensorflow[and-cuda]"],
    },
    entry_points={"console_scripts": ["facerecon = facerecon_tf.cli.main:main"]},
)
