"""What can the user's own model add? Labels, a judge of paraphrases, and a summary to compare with."""
