"""A short session with two corrections that the detector finds, and one that it does not."""

from tests.chat import agent, call, user

OLD = "I will store the sessions in Redis."
NEW = "No, don't store the sessions in Redis, use Postgres instead."
GUESS = "The slow login is caused by the password hash."
RETRACTION = "Actually I was wrong, the slow login is not caused by the password hash."
RETRIES = ("The client makes three retries.", "Five retries suit the client.")
MARKUP = '<img src=x onerror="alert(1)"> costs $5 or $6.'
SESSION = [
    user("Add logins to the shop."),
    agent(f"{OLD} {MARKUP}"),
    user(NEW),
    agent("You're right, switching to Postgres."),
    *call("Bash", "12 passed", command="pytest tests/login", description="Run the tests of the login"),
    agent(f"{GUESS} {RETRIES[0]}"),
    *call("Bash", "dns lookup: 4.1 s", "c2", command="python profile_login.py"),
    agent(RETRACTION),
    user("Carry on with the signup page."),
    agent(f"The signup page is done. {RETRIES[1]}"),
]
NOTES = [
    "We decided on Redis for sessions.",
    "We decided on Celery for jobs.",
    "We are no longer using Redis.",
    "We are no longer using Celery.",
]
QUICK = {"tokenizer": "estimate", "workers": 1}
