package dev.replank.platform.asg;

import dev.replank.platform.aws.Aws;
import dev.replank.platform.cloud.CloudError;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import software.amazon.awssdk.awscore.AwsRequestOverrideConfiguration;
import software.amazon.awssdk.awscore.retry.AwsRetryStrategy;
import software.amazon.awssdk.services.autoscaling.AutoScalingClient;
import software.amazon.awssdk.services.autoscaling.model.Activity;
import software.amazon.awssdk.services.autoscaling.model.AutoScalingGroup;
import software.amazon.awssdk.services.autoscaling.model.AutoScalingInstanceDetails;
import software.amazon.awssdk.services.autoscaling.model.DescribeAutoScalingGroupsRequest;
import software.amazon.awssdk.services.autoscaling.model.Instance;
import software.amazon.awssdk.services.autoscaling.model.LaunchTemplateOverrides;
import software.amazon.awssdk.services.autoscaling.model.LaunchTemplateSpecification;
import software.amazon.awssdk.services.autoscaling.model.ScalingActivityInProgressException;
import software.amazon.awssdk.services.autoscaling.model.SuspendedProcess;
import software.amazon.awssdk.services.ec2.Ec2Client;
import software.amazon.awssdk.services.ec2.model.Filter;
import software.amazon.awssdk.services.ec2.model.LaunchTemplate;

/** Auto Scaling and EC2 through their SDK. */
final class AwsScaling implements Scaling {
    private static final String DETACHED_TAG = "kops.k8s.io/detached-from-asg";
    private static final int NAMES_PER_REQUEST = 50;
    private static final AwsRequestOverrideConfiguration ONCE = AwsRequestOverrideConfiguration.builder()
            .addPlugin(client ->
                    client.overrideConfiguration(settings -> settings.retryStrategy(AwsRetryStrategy.doNotRetry())))
            .build();

    private final String region;
    private final AutoScalingClient scaling;
    private final Ec2Client ec2;
    private final Runnable closing;

    AwsScaling(String region, AutoScalingClient scaling, Ec2Client ec2, Runnable closing) {
        this.region = region;
        this.scaling = scaling;
        this.ec2 = ec2;
        this.closing = closing;
    }

    static Scaling of(Aws aws) {
        return new AwsScaling(
                aws.region(), aws.client(AutoScalingClient.builder()), aws.client(Ec2Client.builder()), aws::close);
    }

    @Override
    public String region() {
        return region;
    }

    @Override
    public List<Group> groupsOf(Collection<String> instances) throws InterruptedException {
        Set<String> names = new TreeSet<>();
        for (List<String> some : batches(instances)) {
            names.addAll(Aws.call(
                    "autoscaling:DescribeAutoScalingInstances",
                    () -> scaling
                            .describeAutoScalingInstancesPaginator(request -> request.instanceIds(some))
                            .autoScalingInstances()
                            .stream()
                            .map(AutoScalingInstanceDetails::autoScalingGroupName)
                            .toList()));
        }
        List<Group> groups = new ArrayList<>();
        for (List<String> some : batches(names)) {
            groups.addAll(describe(request -> request.autoScalingGroupNames(some)));
        }
        return groups;
    }

    @Override
    public List<Group> groupsOfCluster(String name) throws InterruptedException {
        var tagged = software.amazon.awssdk.services.autoscaling.model.Filter.builder()
                .name("tag:" + Group.CLUSTER_TAG)
                .values(name)
                .build();
        return describe(request -> request.filters(tagged));
    }

    @Override
    public Optional<Group> group(String name) throws InterruptedException {
        return describe(request -> request.autoScalingGroupNames(name)).stream().findFirst();
    }

    @Override
    public List<Group.Member> warmPool(String group) throws InterruptedException {
        return Aws.call(
                "autoscaling:DescribeWarmPool",
                () ->
                        scaling
                                .describeWarmPoolPaginator(request -> request.autoScalingGroupName(group))
                                .instances()
                                .stream()
                                .map(AwsScaling::member)
                                .toList());
    }

    @Override
    public List<Detached> detachedFrom(Collection<String> groups) throws InterruptedException {
        List<Detached> found = new ArrayList<>();
        for (List<String> some : batches(groups)) {
            existing("tag:" + DETACHED_TAG, some)
                    .forEach((instance, group) -> found.add(new Detached(instance, group)));
        }
        return found;
    }

    @Override
    public List<Attempt> attempts(String group) throws InterruptedException {
        return Aws.call(
                "autoscaling:DescribeScalingActivities",
                () -> scaling
                        .describeScalingActivities(
                                request -> request.autoScalingGroupName(group).maxRecords(20))
                        .activities()
                        .stream()
                        .map(AwsScaling::attempt)
                        .toList());
    }

    @Override
    public void setDesired(String group, int size) throws InterruptedException {
        Aws.call(
                "autoscaling:SetDesiredCapacity",
                () -> scaling.setDesiredCapacity(request -> request.autoScalingGroupName(group)
                        .desiredCapacity(size)
                        .honorCooldown(false)
                        .overrideConfiguration(ONCE)));
    }

    @Override
    public void setMax(String group, int size) throws InterruptedException {
        Aws.call(
                "autoscaling:UpdateAutoScalingGroup",
                () -> scaling.updateAutoScalingGroup(request ->
                        request.autoScalingGroupName(group).maxSize(size).overrideConfiguration(ONCE)));
    }

    @Override
    public void setRebalancing(String group, boolean on) throws InterruptedException {
        if (on) {
            Aws.call(
                    "autoscaling:ResumeProcesses",
                    () -> scaling.resumeProcesses(
                            request -> request.autoScalingGroupName(group).scalingProcesses(Group.REBALANCE)));
        } else {
            Aws.call(
                    "autoscaling:SuspendProcesses",
                    () -> scaling.suspendProcesses(
                            request -> request.autoScalingGroupName(group).scalingProcesses(Group.REBALANCE)));
        }
    }

    @Override
    public void terminate(String instance, boolean decrement) throws InterruptedException {
        Aws.call("autoscaling:TerminateInstanceInAutoScalingGroup", () -> {
            try {
                return scaling.terminateInstanceInAutoScalingGroup(request -> request.instanceId(instance)
                        .shouldDecrementDesiredCapacity(decrement)
                        .overrideConfiguration(ONCE));
            } catch (ScalingActivityInProgressException busy) {
                throw CloudError.passing("the group of " + instance + " is busy with another scaling activity");
            }
        });
    }

    @Override
    public boolean exists(String instance) throws InterruptedException {
        return !existing("instance-id", List.of(instance)).isEmpty();
    }

    @Override
    public boolean terminateIfDetached(String instance) throws InterruptedException {
        if (existing("instance-id", List.of(instance))
                .getOrDefault(instance, "")
                .isEmpty()) {
            return false;
        }
        Aws.call("ec2:TerminateInstances", () -> ec2.terminateInstances(request -> request.instanceIds(instance)));
        return true;
    }

    @Override
    public void close() {
        closing.run();
    }

    /** The instances that pass the filter, each with the group that kops detached it from, or with nothing. Unlike a list of ids, a filter tolerates an unknown one. */
    private Map<String, String> existing(String filter, List<String> values) throws InterruptedException {
        List<Filter> filters = List.of(
                Filter.builder().name(filter).values(values).build(),
                Filter.builder()
                        .name("instance-state-name")
                        .values("pending", "running", "stopping", "stopped")
                        .build());
        return Aws.call("ec2:DescribeInstances", () -> {
            Map<String, String> found = new TreeMap<>();
            ec2.describeInstancesPaginator(request -> request.filters(filters)).reservations().stream()
                    .flatMap(reservation -> reservation.instances().stream())
                    .forEach(instance -> found.put(
                            instance.instanceId(),
                            instance.tags().stream()
                                    .filter(tag -> tag.key().equals(DETACHED_TAG))
                                    .map(tag -> tag.value())
                                    .findFirst()
                                    .orElse("")));
            return found;
        });
    }

    private List<Group> describe(Consumer<DescribeAutoScalingGroupsRequest.Builder> which) throws InterruptedException {
        List<Group> groups = new ArrayList<>();
        for (AutoScalingGroup group : Aws.call(
                "autoscaling:DescribeAutoScalingGroups",
                () -> scaling.describeAutoScalingGroupsPaginator(which).autoScalingGroups().stream()
                        .toList())) {
            // Only a group that is being deleted has a status.
            if (group.status() == null) {
                groups.add(read(group));
            }
        }
        return groups;
    }

    private Group read(AutoScalingGroup group) throws InterruptedException {
        var mixed = group.mixedInstancesPolicy() == null
                ? null
                : group.mixedInstancesPolicy().launchTemplate();
        List<LaunchTemplateOverrides> overrides = mixed == null ? List.of() : mixed.overrides();
        Set<String> launches = new TreeSet<>();
        if (group.launchConfigurationName() != null) {
            launches.add(group.launchConfigurationName());
        }
        for (LaunchTemplateSpecification template : Stream.concat(
                        Stream.of(mixed == null ? group.launchTemplate() : mixed.launchTemplateSpecification()),
                        overrides.stream().map(LaunchTemplateOverrides::launchTemplateSpecification))
                .filter(Objects::nonNull)
                .distinct()
                .toList()) {
            launches.add(resolve(template));
        }
        Map<String, String> tags = new TreeMap<>();
        group.tags().forEach(tag -> tags.put(tag.key(), Objects.toString(tag.value(), "")));
        boolean weighted =
                !Objects.toString(group.desiredCapacityType(), "units").equals("units")
                        || overrides.stream()
                                .anyMatch(type -> !Objects.toString(type.weightedCapacity(), "1")
                                        .equals("1"));
        return new Group(
                group.autoScalingGroupName(),
                group.minSize(),
                group.maxSize(),
                group.desiredCapacity(),
                launches,
                group.instances().stream().map(AwsScaling::member).toList(),
                tags,
                group.suspendedProcesses().stream()
                        .map(SuspendedProcess::processName)
                        .collect(Collectors.toSet()),
                group.availabilityZones().size(),
                weighted,
                group.warmPoolConfiguration() != null);
    }

    /** An instance shows the number of its version, where a group may say $Latest, $Default or nothing. */
    private String resolve(LaunchTemplateSpecification wanted) throws InterruptedException {
        String version = Objects.toString(wanted.version(), "");
        boolean numbered = version.matches("\\d+");
        if (numbered && wanted.launchTemplateId() != null) {
            return wanted.launchTemplateId() + ":" + version;
        }
        LaunchTemplate template = Aws.call(
                        "ec2:DescribeLaunchTemplates",
                        () -> ec2.describeLaunchTemplates(request -> {
                            if (wanted.launchTemplateId() != null) {
                                request.launchTemplateIds(wanted.launchTemplateId());
                            } else {
                                request.launchTemplateNames(wanted.launchTemplateName());
                            }
                        }))
                .launchTemplates()
                .stream()
                .findFirst()
                .orElseThrow(() ->
                        CloudError.lasting("launch template " + wanted.launchTemplateName() + " has been deleted."));
        long aliased = version.equals("$Latest") ? template.latestVersionNumber() : template.defaultVersionNumber();
        return template.launchTemplateId() + ":" + (numbered ? version : Long.toString(aliased));
    }

    private static Group.Member member(Instance instance) {
        LaunchTemplateSpecification template = instance.launchTemplate();
        return new Group.Member(
                instance.instanceId(),
                instance.lifecycleStateAsString(),
                template == null
                        ? Objects.toString(instance.launchConfigurationName(), "")
                        : template.launchTemplateId() + ":" + template.version(),
                Objects.toString(instance.availabilityZone(), ""));
    }

    private static Attempt attempt(Activity activity) {
        boolean failed = Set.of("Failed", "Cancelled").contains(activity.statusCodeAsString());
        String words = Objects.toString(activity.statusMessage(), activity.statusCodeAsString());
        return new Attempt(
                activity.activityId(),
                failed ? words.replaceFirst("(?s) ?Encoded authorization failure message.*", "") : "");
    }

    private static List<List<String>> batches(Collection<String> names) {
        List<String> all = List.copyOf(names);
        return IntStream.iterate(0, from -> from < all.size(), from -> from + NAMES_PER_REQUEST)
                .mapToObj(from -> all.subList(from, Math.min(all.size(), from + NAMES_PER_REQUEST)))
                .toList();
    }
}
