"""The detector run over a file: `vehdet detect`, and the pass that the other commands on video build on."""
