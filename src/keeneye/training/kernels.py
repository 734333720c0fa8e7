"""The two pixel loops of augmentation, compiled by Numba."""

import numpy as np
from numpy.typing import NDArray

from keeneye.compiling import compiled
from keeneye.detection.finder import Pixels


@compiled
def paint(
    canvases: Pixels,
    buffer: Pixels,
    places: NDArray[np.int64],
    warps: NDArray[np.float32],
    mirror_outside: bool,
) -> None:
    """Draw warped pictures on canvases, in order, with bilinear sampling.

    A row of `places` is the canvas, the rectangle to fill, and the picture's offset, width and
    height. A row of `warps` is the 2x3 matrix from canvas to picture, the width over which the
    picture fades in at its edge, and 1 to fill only the oval in the rectangle.
    """
    for row in range(len(places)):
        canvas = canvases[places[row, 0]]
        left, top, right, bottom = places[row, 1], places[row, 2], places[row, 3], places[row, 4]
        offset, width, height = places[row, 5], places[row, 6], places[row, 7]
        warp = warps[row]
        wide, high, half = np.float32(width), np.float32(height), np.float32(0.5)
        fade = np.float32(256) / warp[6]
        middle_x, middle_y = (
            half * np.float32(left + right - 1),
            half * np.float32(top + bottom - 1),
        )
        squeeze_x = warp[7] / (np.float32(right) - middle_x)
        squeeze_y = warp[7] / (np.float32(bottom) - middle_y)
        for y in range(max(top, 0), min(bottom, canvas.shape[0])):
            room = np.float32(1) - ((np.float32(y) - middle_y) * squeeze_y) ** 2
            u_start = warp[0] * half + warp[1] * (np.float32(y) + half) + warp[2]
            v_start = warp[3] * half + warp[4] * (np.float32(y) + half) + warp[5]
            for x in range(max(left, 0), min(right, canvas.shape[1])):
                u = u_start + warp[0] * np.float32(x)
                v = v_start + warp[3] * np.float32(x)
                inside = min(min(u, wide - u), min(v, high - v))
                alpha = 256
                if mirror_outside:
                    if inside < 0:
                        u = abs(u - (wide + wide) * np.floor(half * u / wide + half))
                        v = abs(v - (high + high) * np.floor(half * v / high + half))
                elif inside <= 0:
                    continue
                else:
                    alpha = int(min(np.float32(256), inside * fade))
                if warp[7]:
                    depth = room - ((np.float32(x) - middle_x) * squeeze_x) ** 2
                    if depth <= 0:
                        continue
                    alpha = min(alpha, int(np.float32(1400) * depth))
                fixed_u = min(max(int(u * np.float32(256)) - 128, 0), (width - 1) << 8)
                fixed_v = min(max(int(v * np.float32(256)) - 128, 0), (height - 1) << 8)
                across, down = fixed_u & 255, fixed_v & 255
                at = offset + 3 * ((fixed_v >> 8) * width + (fixed_u >> 8))
                beside = 3 if across else 0
                below = 3 * width if down else 0
                # The three channels ride in one integer, twenty bits apart.
                a = b = c = d = np.int64(0)
                for channel in range(3):
                    shift, here = 20 * channel, at + channel
                    a |= np.int64(buffer[np.uint64(here)]) << shift
                    b |= np.int64(buffer[np.uint64(here + beside)]) << shift
                    c |= np.int64(buffer[np.uint64(here + below)]) << shift
                    d |= np.int64(buffer[np.uint64(here + below + beside)]) << shift
                upper = ((a * (256 - across) + b * across + 0x800008000080) >> 8) & 0xFF000FF000FF
                lower = ((c * (256 - across) + d * across + 0x800008000080) >> 8) & 0xFF000FF000FF
                mixed = (upper * (256 - down) + lower * down + 0x800008000080) >> 8
                for channel in range(3):
                    value = (mixed >> (20 * channel)) & 255
                    if alpha < 256:
                        value = (value * alpha + canvas[y, x, channel] * (256 - alpha)) >> 8
                    canvas[np.uint64(y), np.uint64(x), channel] = value


@compiled
def develop(
    canvases: Pixels,
    extents: NDArray[np.int64],
    looks: NDArray[np.float32],
    noise: NDArray[np.float32],
    out: Pixels,
) -> None:
    """Blur or sharpen, add noise, recolour, and pick the nearest pixels for `out`.

    Canvas `i` is used up to `extents[i]` a side. A row of `looks` is blur along x and y
    (negative sharpens), noise, a place in the noise, saturation, gamma, contrast, three gains, and
    the share of their light that reddish pixels lose.
    """
    size = out.shape[1]
    line = np.empty(3 * canvases.shape[2] + 6, np.float32)
    sharp = np.empty(3 * canvases.shape[2], np.float32)
    curves = np.empty((3, 256), np.uint8)
    columns = np.empty(size, np.uint64)
    for index in range(len(out)):
        extent, look = extents[index], looks[index]
        rows = canvases[index].reshape(canvases.shape[1], -1)
        for level in range(256):
            tone = np.exp(look[5] * np.log(np.float32(level + 0.5) / np.float32(256)))
            tone = (tone - 0.45) * look[6] + 0.45
            for channel in range(3):
                curves[channel, level] = min(max(256 * tone * look[7 + channel], 0), 255)
        for x in range(size):
            columns[x] = 3 * ((2 * x + 1) * extent // (2 * size))
        along, across, grain, saturation, tan = look[0], look[1], look[2], look[4], look[10]
        for y in range(size):
            source = (2 * y + 1) * extent // (2 * size)
            above, here = rows[max(source - 1, 0)], rows[source]
            below = rows[min(source + 1, extent - 1)]
            middle = line[3:]
            for i in range(3 * extent):
                centre = np.float32(here[i])
                rim = np.float32(above[i]) + np.float32(below[i])
                middle[i] = centre + across * (rim - centre - centre)
            for i in range(3):
                line[i], middle[3 * extent + i] = middle[i], middle[3 * extent - 3 + i]
            specks = noise[int(look[3]) + 3 * extent * source :]
            after = line[6:]
            for i in range(3 * extent):
                rim = line[i] + after[i]
                sharp[i] = middle[i] + along * (rim - middle[i] - middle[i]) + grain * specks[i]
            for x in range(size):
                at = columns[x]
                red, green, blue = sharp[at], sharp[at + np.uint64(1)], sharp[at + np.uint64(2)]
                grey = np.float32(0.3) * red + np.float32(0.59) * green + np.float32(0.11) * blue
                warmth = (red + red - green - blue) / (np.float32(0.3) * abs(red) + np.float32(8))
                shade = np.float32(1) - tan * min(max(warmth, np.float32(0)), np.float32(1))
                for channel in range(3):
                    value = shade * (grey + saturation * (sharp[at + np.uint64(channel)] - grey))
                    level = min(max(int(value + np.float32(0.5)), 0), 255)
                    out[index, y, x, channel] = curves[channel, np.uint64(level)]
