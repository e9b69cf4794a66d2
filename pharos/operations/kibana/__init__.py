"""What PHAROS gives to Kibana: data views, dashboards, Agent Builder tools and agents, and roles."""
