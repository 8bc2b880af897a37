import numpy as np
from scipy import ndimage

from facerecon_tf.obfuscation import Obfuscation
from facerecon_tf.photos.box import Box
from facerecon_tf.photos.editing import obfuscate_region
from facerecon_tf.photos.regions import Region


def test_a_photo_edge_is_the_whole_photos_blur_through_a_mask(portraits):
    photo, box = portraits[0].copy(), Box(3, 40, 50, 30)
    expected = photo.copy()
    expected[box.pixels] = ndimage.gaussian_filter(photo * 1.0, (3, 3, 0)).round()[box.pixels]
    obfuscate_region(photo, Region.given(box, Obfuscation.parse("blur:3,edge=photo")))
    assert np.array_equal(photo, expected)
