// With no validator, which is a service on the network.
SwaggerUIBundle({ url: "openapi.json", dom_id: "#viewer", validatorUrl: null, defaultModelsExpandDepth: 0 });
