"""What must hold on every operating system, processor and build of Python."""
