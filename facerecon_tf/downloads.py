"""Checksummed downloads into the cache."""

from dataclasses import dataclass
from pathlib import Path

from facerecon_tf import locations
from facerecon_tf.errors import FaceReconError


@dataclass(frozen=True)
class Download:
    name: str
    url: str
    checksum: str  # ALGORITHM:HEX
    flag: str  # the one that names a local copy instead

    @property
    def path(self) -> Path:
        return locations.cache_dir() / self.name

    def fetch(self) -> Path:
        """The cached file, downloaded first if it is missing or damaged."""
        import pooch

        pooch.get_logger().setLevel("WARNING")
        advice = f"try again, or pass a local copy with {self.flag}"
        with locations.writing_to_cache():
            self.path.parent.mkdir(parents=True, exist_ok=True)
        try:
            pooch.retrieve(self.url, self.checksum, self.name, self.path.parent, progressbar=True)
        except OSError as error:
            what = f"{self.url} into {self.path.parent} ({error.strerror or type(error).__name__})"
            raise FaceReconError(f"cannot download {what}: {advice}") from error
        except ValueError as error:
            raise FaceReconError(f"{self.url} arrived with a wrong checksum: {advice}") from error
        return self.path
