"""Every setting, read from environment variables that begin with TAGWELL_."""

from pathlib import Path
from typing import Any, Literal

import platformdirs
from pydantic import Field, PositiveFloat, PositiveInt, ValidationError, field_validator
from pydantic_settings import BaseSettings, SettingsConfigDict

from tagwell.model.errors import TagwellError
from tagwell.model.machine import usable_cores, usable_memory

MB = 1024 * 1024
Device = Literal["auto", "cpu", "cuda"]


class Settings(BaseSettings):
    model_config = SettingsConfigDict(env_prefix="TAGWELL_", env_ignore_empty=True, frozen=True)

    model: Path | None = None
    device: Device = "auto"
    cache: Path = Field(default_factory=lambda: platformdirs.user_cache_path("tagwell", appauthor=False))
    threads: PositiveInt = Field(default_factory=usable_cores)

    max_photo_mb: PositiveInt = 64
    max_megapixels: PositiveFloat = 250
    max_files: PositiveInt = 100
    max_request_mb: PositiveInt = 256
    decode_memory_mb: PositiveInt = Field(default_factory=lambda: usable_memory() // 3 // MB)

    @field_validator("model", "cache")
    @classmethod
    def _expand_home(cls, path: Path | None) -> Path | None:
        return path and path.expanduser()

    @classmethod
    def read(cls, **overrides: Any) -> "Settings":
        """Read the environment. An override that is not None wins over it."""
        try:
            return cls(**{name: value for name, value in overrides.items() if value is not None})
        except ValidationError as error:
            problem = error.errors()[0]
            variable = f"TAGWELL_{problem['loc'][0]}".upper()
            raise TagwellError(f'{variable} cannot be "{problem["input"]}". {problem["msg"]}.') from None
