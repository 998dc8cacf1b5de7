"""What is done to notebooks: copying, updating, handouts, marking and the gradebook."""
