FROM node:26-slim AS build
WORKDIR /source
COPY package.json package-lock.json ./
RUN npm ci --ignore-scripts
COPY . .
RUN npm pack && mv recsmith-*.tgz recsmith.tgz

FROM node:26-slim
# Optional packages to install beside it, such as the client of a store.
ARG PACKAGES=""
WORKDIR /opt/recsmith
COPY --from=build /source/recsmith.tgz .
RUN npm install --ignore-scripts ./recsmith.tgz $PACKAGES && npm cache clean --force
ENV PATH=/opt/recsmith/node_modules/.bin:$PATH

RUN install -d -o node -g node /data
USER node
WORKDIR /data
VOLUME /data
EXPOSE 8080
HEALTHCHECK CMD ["node", "-e", "fetch('http://127.0.0.1:8080/health').then(({ ok }) => process.exit(ok ? 0 : 1))"]
ENTRYPOINT ["recsmith"]
CMD ["serve", "model", "--host", "0.0.0.0"]
