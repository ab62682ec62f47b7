"""Which task goes to which worker, and when again. Nothing here touches a socket or a clock."""
