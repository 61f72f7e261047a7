roles:
  seller:
    condition: $token.groups contains sellers
    actor: "seller:{$token.sub}"
    read: ["/sellers/{$token.sub}/**"]
    write: ["/sellers/{$token.sub}/deliveries/*"]
  inspector:
    condition: $token.groups contains inspectors
    actor: "agent:inspector"
    read: []

agents:
  inspector: { kind: pull, write: ["/sellers/{seller}/deliveries/{delivery}/verdict"] }

subscriptions:
  inspect:
    pattern: /sellers/{seller}/deliveries/{delivery}
    action: { type: execute_agent, agentId: inspector }
