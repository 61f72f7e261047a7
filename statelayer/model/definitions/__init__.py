"""The schemas of the five kinds of definition: subscriptions, workflows, agents, policies and schedules."""
