"""What the motion in the footage says about its scale."""
