# Under every other file here.
env:
  - {name: MQFERRY_MQ_CLIENT_LIBRARY, value: sandbox}
