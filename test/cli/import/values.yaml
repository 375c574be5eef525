USER-SUPPLIED VALUES:
controller:
  image:
    tag: 2.528.1-jdk21
  admin:
    password: hunter2
  numExecutors: 1
  executorMode: EXCLUSIVE
  jenkinsUrl: https://ci.example.test/ci
  jenkinsUriPrefix: /ci
  javaOpts: -Xmx2g -Djavax.net.ssl.trustStorePassword=hunter2 -Dmotd="good morning"
  installPlugins:
    - git:5.8.0
    - configuration-as-code
  additionalPlugins:
    - timestamper:1.28
    - inhouse::https://build:hunter2@repo.example.test/inhouse.hpi
  resources:
    limits: { memory: 3Gi }
  nodeSelector: { pool: ci }
  podAnnotations: { example.test/scrape: "on" }
  containerEnv:
    - { name: CASC_JENKINS_CONFIG, value: /elsewhere }
    - { name: TZ, value: Europe/Oslo }
    - { name: VAULT_TOKEN, value: hunter2 }
  additionalSecrets:
    - { name: deploy-key, value: hunter2 }
  additionalExistingSecrets:
    - { name: github, keyName: token }
  initScripts:
    seed: println 'hunter2'
  ingress:
    enabled: true
    hostName: ci.example.test
  prometheus:
    enabled: false
  JCasC:
    authorizationStrategy: |-
      loggedInUsersCanDoAnything:
        allowAnonymousRead: false
    configScripts:
      welcome: |
        jenkins:
          systemMessage: Moved in
          mode: NORMAL
      rbac: |
        credentials:
          system:
            domainCredentials:
              - credentials:
                  - string: { id: github, secret: "${github-token}" }
                  # was hunter2
                  - usernamePassword: { id: nexus, username: deploy, password: hunter2 }
      templated: |
        jenkins:
          labelString: {{ .Release.Name }}
agent:
  containerCap: 20
persistence:
  size: 50Gi
