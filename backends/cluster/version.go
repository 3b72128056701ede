package cluster

// Protocol is the version of the messages, which a worker and its coordinator must share.
const Protocol = protocol
