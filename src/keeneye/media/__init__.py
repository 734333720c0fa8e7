"""Pictures and video, in and out: their formats, orientation and metadata."""
