"""Files in and out: footage, telemetry, labels and result tables."""
