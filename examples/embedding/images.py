"""Reads any image as 8-bit RGB that shows what it holds."""

from pathlib import Path
from typing import Any

import imagecodecs
import numpy as np
from PIL import ExifTags, Image, ImageOps

GREY = 128
SIDE = 64


def read_image(file: Path) -> Any:
    with Image.open(file) as image:
        if has_deep_colour(image):
            return read_deep_colour(image, file)
        ImageOps.exif_transpose(image, in_place=True)
        alpha = opacity(image) if image.has_transparency_data else None
        if image.mode[0] in "IF":
            return on_background(stretched(grey_levels(image), alpha), alpha)
        return on_background(image.convert("RGBA" if alpha else "RGB"), alpha)


def has_deep_colour(image: Any) -> bool:
    """Pillow cuts it to 8 bits as it loads, so only a tag or its decoder's mode tells."""
    bits = getattr(image, "tag_v2", {}).get(ExifTags.Base.BitsPerSample, (8,))
    return image.mode[0] not in "IF" and (max(bits) > 8 or ";16B" in str(image.tile))


def read_deep_colour(image: Any, file: Path) -> Any:
    if image.mode == "CMYK":
        raise ValueError("it is CMYK with over 8 bits: convert it to RGB")
    values = np.asarray(imagecodecs.imread(file))
    if getattr(image, "tag_v2", {}).get(ExifTags.Base.PlanarConfiguration) == 2:
        values = np.moveaxis(values, 0, -1)
    colours = values[..., 0] if values.shape[-1] < 3 else values[..., :3]
    has_alpha = image.has_transparency_data
    alpha = Image.fromarray((values[..., -1] >> 8).astype(np.uint8)) if has_alpha else None
    result = on_background(stretched(colours.astype(np.float64), alpha), alpha)
    result.getexif()[ExifTags.Base.Orientation] = image.getexif().get(ExifTags.Base.Orientation, 1)
    return ImageOps.exif_transpose(result)


def opacity(image: Any) -> Any:
    # Pillow would compare a deep image's transparent value in 8 bits.
    if image.mode[0] == "I":
        return Image.fromarray(np.asarray(image) != image.info["transparency"]).convert("L")
    return image.convert("RGBA").getchannel("A")


def grey_levels(image: Any) -> Any:
    values = np.asarray(image)
    tags = getattr(image, "tag_v2", {})
    # Pillow takes a TIFF's unsigned 32 bits for signed, and does not invert one whose 0 is white.
    if tags and image.mode == "I" and tags.get(ExifTags.Base.SampleFormat, (1,)) == (1,):
        values = values.view(np.uint32)
    return values * (-1.0 if tags.get(ExifTags.Base.PhotometricInterpretation) == 0 else 1.0)


def stretched(values: Any, alpha: Any) -> Any:
    """A file does not say how much of its range it uses, so its own extremes set the scale."""
    shown = values[np.asarray(alpha) > 0] if alpha and alpha.getbbox() else values
    shown = shown[np.isfinite(shown)]
    if not shown.size:
        raise ValueError("it has no finite pixel")
    low, high = np.float64(shown.min()), np.float64(shown.max())
    levels = (values - low) * (255 / (high - low)) if high > low else np.full(values.shape, GREY)
    levels = np.nan_to_num(levels.clip(0, 255)).round()
    return Image.fromarray(levels.astype(np.uint8))


def on_background(colours: Any, alpha: Any) -> Any:
    """Grey shows both black and white content. Content that is mostly that grey goes on white."""
    colours = colours.convert("RGB")
    if alpha is None:
        return colours
    weights = np.asarray(alpha)
    lost = (np.abs(np.asarray(colours, np.int16) - GREY) < 32).all(2)
    level = 255 if 2 * weights[lost].sum() > weights.sum() else GREY
    return Image.composite(colours, Image.new("RGB", colours.size, (level,) * 3), alpha)


def thumbnail(image: Any) -> Any:
    # A thin strip would otherwise shrink to no pixels.
    least = max(image.size) // SIDE + 1
    strip = image.resize([max(side, least) for side in image.size])
    return np.asarray(ImageOps.pad(strip, (SIDE, SIDE)))
