"""Sites: what the user has marked on a reference picture, and how other pictures are laid onto it."""
