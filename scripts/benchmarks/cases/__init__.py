"""One module for each family of inputs."""
