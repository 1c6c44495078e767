"""What each kind of report shows. The templates only word it."""
