"""Choosing settings by the expected risk on labelled data, after Parameswaran, Burlina and Chellappa."""
