"""Single pictures: their files, their arrays, their labels, and what is drawn on them."""
