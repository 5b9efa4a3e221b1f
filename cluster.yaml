# A CPU head and 4-GPU workers on AWS. docs/cluster.md says how to fill in each YOUR_… value.
# Run `ray up cluster.yaml` in the checkout. This file has not been launched on a real cloud.
cluster_name: docevent
auth_mode: token
max_workers: 2
idle_timeout_minutes: 10

provider:
  type: aws
  region: us-west-2
  cache_stopped_nodes: false # a stopped node's disk is still billed
auth:
  ssh_user: ubuntu

docker:
  container_name: docevent
  head_image: rayproject/ray:2.61.0-py314-cpu
  worker_image: rayproject/ray:2.61.0-py314-gpu
  run_options: ["--ulimit nofile=65536:65536"]

head_node_type: head
# docevent plans a job on these resources and `max_workers`, before any worker is up.
available_node_types:
  head:
    resources: {CPU: 0} # so that Ray gives it no work
    max_workers: 0
    node_config:
      InstanceType: m6i.2xlarge
      ImageId: &image YOUR_AMI
      # With no group named, Ray would make one that opens SSH to the world.
      SecurityGroupIds: &groups [YOUR_SECURITY_GROUP]
      BlockDeviceMappings: &disk
        - DeviceName: /dev/sda1
          Ebs: {VolumeSize: 300, VolumeType: gp3, Encrypted: true}
  gpu:
    resources: {CPU: 48, GPU: 4}
    min_workers: 0
    max_workers: 2
    node_config:
      InstanceType: g5.12xlarge
      ImageId: *image
      SecurityGroupIds: *groups
      BlockDeviceMappings: *disk
      # Ray makes this profile for the head. Workers get none by default, and so no S3.
      # The head needs iam:PassRole for it.
      IamInstanceProfile: {Name: ray-autoscaler-v1}
      # For spot instances: InstanceMarketOptions: {MarketType: spot}

file_mounts:
  ~/docevent: .
rsync_exclude: ["**/.git", "**/.git/**"]
rsync_filter: [.gitignore]

# Ray's own default would install its nightly build.
setup_commands:
  - pip install --constraint ~/docevent/constraints.txt ~/docevent
head_setup_commands: []

head_start_ray_commands:
  - ray stop
  - >-
    ray start --head --port=6379 --object-manager-port=8076 --dashboard-host=127.0.0.1
    --autoscaling-config=~/ray_bootstrap_config.yaml --disable-usage-stats
worker_start_ray_commands:
  - ray stop
  - ray start --address=$RAY_HEAD_IP:6379 --object-manager-port=8076 --disable-usage-stats
