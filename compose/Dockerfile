# From the repository's root: docker build -f compose/Dockerfile -t fleetstream .
FROM node:26.15.1-bookworm-slim AS base
WORKDIR /app

FROM base AS build
COPY package.json package-lock.json ./
RUN npm ci --ignore-scripts --no-audit --no-fund
COPY . ./
RUN npm run build && npm prune --omit=dev --ignore-scripts --no-audit --no-fund

FROM base
COPY --from=build /app/package.json /app/LICENSE ./
COPY --from=build /app/node_modules ./node_modules
COPY --from=build /app/dist ./dist
ENV NODE_ENV=production METRICS_HOST=0.0.0.0 METRICS_PORT=9464
EXPOSE 9464
# The image's `node` user, as a number so that Kubernetes can tell that it is not root.
USER 1000:1000
# Its first line gives Node.js its flags.
ENTRYPOINT ["/app/dist/cli/main.js"]
CMD ["run"]
