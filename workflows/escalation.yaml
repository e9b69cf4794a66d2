# What happens while nobody answers. `pharos tick` acts on it.

# A page of these tiers that is still unanswered after so many hours goes out once more.
after_hours:
  CRITICAL: 2
to: [vp]

# The days from a page to the date by which its review is due.
review_days:
  CRITICAL: 7
  HIGH: 30

# One message a day lists unanswered pages, overdue reviews, and the noticed cases, actions and periodic reviews that
# are due. With none, nothing is sent.
reminder:
  at: "08:00"
  timezone: UTC
  to: [slack, safety_lead]
  # A younger page waits for the next day's reminder.
  min_age_hours: 12

# Who hears of a draft that waits for approval, at each stage.
approval:
  chase: [safety_lead]
  escalate: [safety_lead, vp]
  stall: [slack, safety_lead, vp]

# Who hears, once, of an action or a noticed case that is past its due date. An action's owner is told when it is given,
# and daily once it is due.
overdue_action: [vp]

# Who hears of an emerging safety issue: at once, and with each reminder until the authorities have been told.
emerging_issue: [slack, safety_lead, vp]

# How often Jira is asked whether someone has moved a ticket. It is also asked before each escalation and reminder.
jira_poll_minutes: 15
