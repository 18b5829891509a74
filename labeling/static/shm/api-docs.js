import { csrfToken } from "./app.js";

const domNode = document.getElementById("api-docs");
SwaggerUIBundle({
  domNode,
  url: domNode.dataset.schema,
  validatorUrl: null, // By default the schema's address is sent to an outside validator.
  defaultModelsExpandDepth: -1,
  requestInterceptor: (request) => ({ ...request, headers: { ...request.headers, "X-CSRFToken": csrfToken } }),
});
