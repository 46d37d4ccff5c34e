"""What several tests use: writing files as devices do, training in-process, and watching the network."""
