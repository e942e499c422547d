"""What can be done with a site. The library, the commands, the service and the page call these."""
