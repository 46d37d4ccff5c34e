"""A pydicom plug-in that hands compressed frames to imagecodecs.

Pydicom's own plug-ins for JPEG Lossless need GDCM or a library under the GPL, and its RLE decoder is slow.
"""

from functools import cache

import imagecodecs
from pydicom import uid
from pydicom.pixels.decoders.base import Decoder, DecodeRunner, get_decoder

# The two names below, and `decode_frame`, are what pydicom asks of a plug-in.
DECODER_DEPENDENCIES = dict.fromkeys(
    (*uid.JPEGTransferSyntaxes, *uid.JPEGLSTransferSyntaxes, *uid.JPEG2000TransferSyntaxes, uid.RLELossless),
    ("imagecodecs",),
)


def is_available(syntax: str) -> bool:
    return syntax in DECODER_DEPENDENCIES


def decode_frame(encoded: bytes, runner: DecodeRunner) -> bytes:
    """Colours stay as they are stored. Pydicom tells what they are, from the header and from the stream."""
    syntax, is_colour = runner.transfer_syntax, runner.samples_per_pixel == 3
    runner.set_option("planar_configuration", int(syntax == uid.RLELossless))
    if syntax == uid.RLELossless:
        return bytes(imagecodecs.dicomrle_decode(encoded, runner.pixel_dtype))
    if syntax in uid.JPEGLSTransferSyntaxes:
        frame = imagecodecs.jpegls_decode(encoded)
    elif syntax in uid.JPEG2000TransferSyntaxes:
        frame = imagecodecs.jpeg2k_decode(encoded)
    else:
        unconverted = "RGB" if is_colour else None
        frame = imagecodecs.jpeg_decode(encoded, colorspace=unconverted, outcolorspace=unconverted)
    if frame.shape[:2] != (runner.rows, runner.columns) or frame.itemsize > runner.pixel_dtype.itemsize:
        raise ValueError("the frame is not as its header describes it")
    return frame.astype(runner.pixel_dtype, copy=False).tobytes()


@cache
def decoder_for(syntax: uid.UID) -> Decoder:
    """Raises `NotImplementedError` for one that has none. Pydicom's own decoders, which others use, stay unchanged."""
    if not is_available(syntax):
        return get_decoder(syntax)
    decoder = Decoder(syntax)
    decoder.add_plugin("imagecodecs", (__name__, decode_frame.__name__))
    return decoder
