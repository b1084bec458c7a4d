# From the project's root: docker build -f examples/deploy/Dockerfile -t IMAGE .
FROM node:24-alpine AS build
WORKDIR /src
COPY . .
RUN npm run build

FROM node:24-alpine
# Only for SSH and git:// URLs. HTTPS needs neither.
RUN apk add --no-cache git openssh-client
# The bundle holds its libraries, so there is no node_modules.
COPY --from=build /src/package.json /opt/whilst/
COPY --from=build /src/dist /opt/whilst/dist
COPY --from=build /src/policies /opt/whilst/policies
RUN ln -s /opt/whilst/dist/whilst.cjs /usr/local/bin/whilst
# A number, so that the kubelet can tell that it is not root.
USER 1000:1000
EXPOSE 8080
ENTRYPOINT ["whilst"]
