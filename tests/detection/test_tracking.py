import numpy as np
from samples import boxes

from keeneye.detection.timeline import Timeline
from keeneye.detection.tracking import Tracker


def at(x, y=100):
    return [x, y, x + 40, y + 40]


def test_people_who_cross_keep_their_ids():
    tracker = Tracker()
    for frame in range(40):
        found = boxes(at(6 * frame), at(240 - 6 * frame, 104))
        assert tracker.update(found, frame / 25).track_id.tolist() == [1, 2]


def test_a_track_is_taken_up_after_a_gap_but_not_after_a_cut_or_a_long_absence():
    tracker = Tracker()
    steps = [(0, False), (1, False), (1.1, True), (9, False)]
    ids = [tracker.update(boxes(at(50)), time, cut).track_id[0] for time, cut in steps]
    assert ids == [1, 1, 2, 3]


def test_ids_are_unique_within_any_frame():
    tracker, random = Tracker(), np.random.default_rng(0)
    for frame in range(100):
        found = boxes(*(at(*place) for place in random.uniform(0, 150, (random.integers(8), 2))))
        assert len(set(tracker.update(found, frame / 25).track_id)) == len(found)


def filled(sightings, frames, cuts=(), confidence=1):
    timeline = Timeline(2000, 2000)
    for frame in range(frames):
        seen = [sightings[frame]] if frame in sightings else []
        timeline.add(frame / 25, frame in cuts, boxes(*seen, track=1, confidence=confidence))
    return list(timeline.filled())


def holds(regions, box):
    return (
        ((regions[:, :2] <= np.add(box[:2], 1)) & (regions[:, 2:] >= np.add(box[2:], -1)))
        .all(1)
        .any()
    )


def test_a_moving_object_is_covered_before_between_and_after_its_sightings():
    path = [at(100 + 5 * frame) for frame in range(120)]
    result = filled({frame: path[frame] for frame in [*range(20, 40), *range(80, 100)]}, 120)
    assert all(map(holds, result, path))


def test_an_object_that_stops_when_it_is_lost_stays_covered():
    result = filled({frame: at(100 + 5 * frame) for frame in range(20)}, 70)
    assert all(holds(regions, at(195)) for regions in result[20:44])
    assert not any(map(len, result[47:]))


def test_a_track_does_not_reach_across_a_cut():
    result = filled({frame: at(100) for frame in range(10, 15)}, 30, cuts=(8, 18))
    assert [frame for frame, regions in enumerate(result) if len(regions)] == list(range(8, 18))


def test_a_doubtful_track_reaches_less_far():
    result = filled({20: at(100), 25: at(100), 70: at(100)}, 100, confidence=0.3)
    covered = {frame for frame, regions in enumerate(result) if len(regions)}
    assert covered >= {*range(18, 28), *range(68, 73)}
    assert not covered & {*range(15), *range(30, 65), *range(76, 100)}


def test_a_large_box_reaches_far_only_if_it_is_seen_often():
    large = [0, 0, 1500, 2000]
    glimpsed = filled({50: large, 52: large}, 150, confidence=0.85)
    covered = {frame for frame, regions in enumerate(glimpsed) if len(regions)}
    assert {*range(49, 54)} <= covered <= {*range(46, 57)}
    assert all(map(len, filled(dict.fromkeys(range(60, 90), large), 150)))


def test_doubtful_slivers_of_a_half_hidden_object_do_not_shrink_its_cover():
    timeline, path = Timeline(2000, 2000), [at(100 + 3 * frame) for frame in range(40)]
    for frame, box in enumerate(path):
        hidden = 15 <= frame < 25
        seen = [box[0], 110, box[0] + 10, 130] if hidden else box
        timeline.add(frame / 25, False, boxes(seen, track=1, confidence=0.2 if hidden else 1))
    assert all(map(holds, timeline.filled(), path))
