"""Detections and tracks, judged against labelled vehicles."""
