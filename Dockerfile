# Untested: this file has not been built with a container engine.
#
#   docker build -t redthread .
#   docker run -p 127.0.0.1:6379:6379 -v redthread:/data redthread --requirepass 'a long secret'
#
# Protected mode stays on. A published port is not loopback to the server, so it refuses clients until it has a password.
# Arguments are those of redthread-server. With no config file the AOF is on, and it is kept in /data.

FROM node:24-slim AS build
WORKDIR /app
COPY package.json package-lock.json ./
RUN npm ci --ignore-scripts --no-audit --no-fund
COPY tsconfig.json ./
COPY scripts scripts
COPY src src
RUN node scripts/build.js

FROM node:24-slim
COPY --from=build /app/package.json /opt/redthread/
COPY --from=build /app/dist /opt/redthread/dist
RUN install -d -o node -g node -m 700 /data
USER node
WORKDIR /data
VOLUME /data
EXPOSE 6379
ENTRYPOINT ["node", "/opt/redthread/dist/cli.js"]
