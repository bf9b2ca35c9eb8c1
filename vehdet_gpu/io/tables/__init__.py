"""Tables, written as they come and read as spreadsheets save them."""
