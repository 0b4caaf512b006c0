# An autoscaling cluster on EC2, of Ray's own image: cqbench arrives with `cqbench submit`.
# Only SSH is open. The Jobs API listens on the head's loopback, and wants the token too.
cluster_name: cqbench
max_workers: 16
idle_timeout_minutes: 2

provider:
  type: aws
  region: us-east-1
  cache_stopped_nodes: false

auth:
  ssh_user: ubuntu

docker:
  image: rayproject/ray:2.61.0-py311-cpu
  container_name: ray
  run_options:
    - --ulimit nofile=65536:65536
    - --env RAY_AUTH_MODE=token
    - --env RAY_USAGE_STATS_ENABLED=0
  # The autoscaler starts machines under the head's instance role, so only the head may ask for it.
  head_run_options:
    - --env AWS_EC2_METADATA_DISABLED=false
  worker_run_options:
    - --env AWS_EC2_METADATA_DISABLED=true

file_mounts:
  ~/.ray/auth_token: ~/.ray/auth_token # made by `ray get-auth-token --generate`

head_node_type: head
available_node_types:
  head:
    resources:
      CPU: 0 # its cores are the driver's
    node_config:
      InstanceType: m6i.xlarge
      BlockDeviceMappings: &disk
        - DeviceName: /dev/sda1
          Ebs:
            VolumeSize: 150
  worker:
    min_workers: 0
    max_workers: 16
    resources: {}
    node_config:
      InstanceType: m6i.8xlarge
      BlockDeviceMappings: *disk
      InstanceMarketOptions:
        MarketType: spot # a lost node costs only its shards in flight

head_start_ray_commands:
  - >-
    ray start --head --port=6379 --dashboard-host=127.0.0.1
    --autoscaling-config=~/ray_bootstrap_config.yaml
worker_start_ray_commands:
  - ray start --address=$RAY_HEAD_IP:6379
