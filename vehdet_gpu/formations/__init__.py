"""Rows of parked vehicles and evenly spaced columns, by the spectral test of Parameswaran, Burlina and Chellappa."""
