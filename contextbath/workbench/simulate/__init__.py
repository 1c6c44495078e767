"""What does compacting do to the bill?"""
