"""The schemas of the definitions: subscriptions, workflows, agents, policies, schedules, indexes and roles."""
