"""From the files of a flight to counts, speeds and a report."""
