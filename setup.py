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
    python_requires=">=3.14",
    packages=[*find_packages(include=["facerecon_tf*"]), *BUNDLED],
    package_dir=BUNDLED,
    package_data={package: ["*.csv", "*.json", "*.npz", "*.md"] for package in BUNDLED},
    # `make test-oldest` runs the tests on these lower bounds.
    install_requires=[
        "absl-py>=2.5.1",
        "filelock>=4.7.0",
        "h5py>=3.15.1",  # the newest that TensorFlow allows
        "keras>=3.16.0",
        "matplotlib>=3.11.2",
        "numpy>=2.5.5,<2.6",  # TensorFlow 2.22 fails at import with 2.6
        "opencv-python-headless>=5.1.0.95",  # opencv-python without libGL, which servers lack
        "pillow>=13.1.0",
        "pillow-heif>=1.10.0",
        "platformdirs>=4.16.0",
        "pooch>=1.9.0",
        "scikit-image>=0.26.0",
        "scipy>=1.18.1",
        "tensorboard>=2.22.0",
        "tensorflow>=2.22.1",
        "threadpoolctl>=3.8.0",
        "tqdm>=4.70.2",
    ],
    extras_require={
        "audit": ["dlib-bin>=20.0.1", "face_recognition_models"],
        "benchmark": ["torch"],
        "dev": ["ai-edge-litert", "imageio-ffmpeg", "mypy", "pytest", "pytest-xdist", "ruff"],
        "gpu": ["tensorflow[and-cuda]"],
    },
    entry_points={"console_scripts": ["facerecon = facerecon_tf.cli.main:main"]},
)
