"""The image and the cluster configurations, as far as they can be checked without running them."""

import json
import re
import tomllib
from functools import cache, reduce
from importlib.resources import files

import jsonschema
import pytest
import yaml
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from cqbench.cli import cli
from cqbench.engine.machine import WORKER_MEMORY_BYTES
from tests.needs import reference
from tests.support import ROOT

KUBERNETES = ROOT / "cluster/kubernetes"
PINS = dict(re.findall(r"(\S+)==(\S+)", (ROOT / "cluster/constraints.txt").read_text()))


def load(file):
    return yaml.safe_load(file.read_text())


def strict(schema):
    """Kubernetes drops a field that it does not know. Here that is an error."""
    if "properties" in schema:
        properties = {name: strict(each) for name, each in schema["properties"].items()}
        return {"additionalProperties": False, **schema, "properties": properties}
    return {**schema, "items": strict(schema["items"])} if "items" in schema else schema


@cache
def validator_for(kind):
    text = reference(f"kuberay-v1.7.0/ray.io_{kind}s.yaml").read_text()
    definition = yaml.load(text, getattr(yaml, "CSafeLoader", yaml.SafeLoader))["spec"]
    [schema] = [each["schema"] for each in definition["versions"] if each["name"] == "v1"]
    return jsonschema.Draft4Validator(strict(schema["openAPIV3Schema"]))


@pytest.mark.parametrize("kind", ["raycluster", "rayjob"])
def test_manifests_fit_kuberays_definitions(kind):
    validator = validator_for(kind)
    manifest = load(KUBERNETES / f"{kind}.yaml")
    assert (manifest["apiVersion"], manifest["kind"].lower()) == ("ray.io/v1", kind)
    validator.validate(manifest)
    spec = manifest["spec"].get("rayClusterSpec", manifest["spec"])
    spec["workerGroupSpecs"][0]["template"]["spec"]["containers"][0]["imag"] = "misspelt"
    assert not validator.is_valid(manifest)


def test_kubernetes_clusters_are_closed_and_have_room_for_their_workers():
    spec = load(KUBERNETES / "raycluster.yaml")["spec"]
    assert load(KUBERNETES / "rayjob.yaml")["spec"]["rayClusterSpec"] == spec
    assert spec["rayVersion"] == PINS["ray"]
    assert spec["authOptions"]["mode"] == "token"
    assert spec["headGroupSpec"]["serviceType"] == "ClusterIP"
    [worker] = spec["workerGroupSpecs"][0]["template"]["spec"]["containers"]
    size = worker["resources"]["limits"]
    for_actors = 0.7 * (int(size["memory"].removesuffix("Gi")) << 30)  # Ray keeps the rest
    assert for_actors >= int(size["cpu"]) * WORKER_MEMORY_BYTES
    kustomization = load(KUBERNETES / "kustomization.yaml")
    assert all((KUBERNETES / name).exists() for name in kustomization["resources"])
    assert [image["name"] for image in kustomization["images"]] == [worker["image"]]


UNPRIVILEGED = {"allowPrivilegeEscalation": False, "capabilities": {"drop": ["ALL"]}}


def test_the_autoscaler_is_unprivileged():
    options = load(KUBERNETES / "raycluster.yaml")["spec"].get("autoscalerOptions", {})
    assert options.get("securityContext") == UNPRIVILEGED


def test_every_pod_and_container_is_unprivileged_and_on_x86():
    job = load(KUBERNETES / "rayjob.yaml")["spec"]
    cluster = job["rayClusterSpec"]
    groups = [cluster["headGroupSpec"], *cluster["workerGroupSpecs"]]
    templates = [*(group["template"] for group in groups), job["submitterPodTemplate"]]
    pods = [template["spec"] for template in templates]
    for pod in pods:
        assert pod["nodeSelector"] == {"kubernetes.io/arch": "amd64"}
        assert pod["securityContext"]["runAsNonRoot"]
        assert pod["securityContext"]["seccompProfile"] == {"type": "RuntimeDefault"}
    containers = [container for pod in pods for container in pod["containers"]]
    assert {container["image"] for container in containers} == {"cqbench"}
    for container in [*containers, cluster["autoscalerOptions"]]:
        assert container["securityContext"] == UNPRIVILEGED
    assert pods[-1]["restartPolicy"] == "Never"  # a Job's pod may not have the default


@pytest.mark.parametrize(
    ("kind", "patch"), [("raycluster", "sandbox"), ("rayjob", "sandbox-in-job")]
)
def test_the_overlay_loosens_only_the_workers_profiles(kind, patch):
    overlay, manifest = ROOT / "cluster/kubernetes-suites", load(KUBERNETES / f"{kind}.yaml")
    manifest = json.loads(json.dumps(manifest))  # as Kubernetes sees it, with no shared nodes
    listed = {"path": f"{patch}.yaml", "target": {"kind": manifest["kind"]}}
    assert listed in load(overlay / "kustomization.yaml")["patches"]
    for change in load(overlay / f"{patch}.yaml"):
        *steps, last = change["path"].split("/")[1:]
        parent = reduce(lambda node, key: node[int(key) if key.isdigit() else key], steps, manifest)
        parent[last] = change["value"]
    validator_for(kind).validate(manifest)
    spec = manifest["spec"].get("rayClusterSpec", manifest["spec"])
    assert spec["workerGroupSpecs"][0]["template"]["spec"]["securityContext"] == {
        "runAsNonRoot": True,
        "runAsUser": 1000,
        "seccompProfile": {"type": "Unconfined"},
        "appArmorProfile": {"type": "Unconfined"},
    }
    assert json.dumps(manifest).count("Unconfined") == 2


def test_the_jobs_command_line_parses():
    _, name, *arguments = load(KUBERNETES / "rayjob.yaml")["spec"]["entrypoint"].split()
    assert cli.commands[name].make_context(name, arguments).params["store"].startswith("s3://")


def test_the_server_is_closed_and_its_command_line_parses():
    file = ROOT / "cluster/kubernetes-serve/serve.yaml"
    deployment, service = (each["spec"] for each in yaml.safe_load_all(file.read_text()))
    [container] = deployment["template"]["spec"]["containers"]
    name, *arguments = container["args"]
    port = cli.commands[name].make_context(name, arguments).params["port"]
    assert container["ports"] == [
        {"name": service["ports"][0]["targetPort"], "containerPort": port}
    ]
    assert service["selector"] == deployment["template"]["metadata"]["labels"]
    assert (service["type"], container["securityContext"]) == ("ClusterIP", UNPRIVILEGED)
    assert [variable["name"] for variable in container["env"]] == ["CQBENCH_TOKEN"]


def test_the_cloud_configuration_fits_rays_schema_and_is_closed():
    config = load(ROOT / "cluster/aws.yaml")
    schema = json.loads((files("ray") / "autoscaler/ray-schema.json").read_text())
    jsonschema.validate(config, schema)
    assert f":{PINS['ray']}-" in config["docker"]["image"]
    assert "--dashboard-host=127.0.0.1" in config["head_start_ray_commands"][-1]
    assert "--env RAY_AUTH_MODE=token" in config["docker"]["run_options"]


def test_the_image_pins_every_library_and_gets_every_folder():
    settings = tomllib.loads((ROOT / "pyproject.toml").read_text())
    project = settings["project"]
    extras = project["optional-dependencies"]
    for line in project["dependencies"] + extras["analysis"] + extras["serve"]:
        requirement = Requirement(line)
        assert PINS[canonicalize_name(requirement.name)] in requirement.specifier
    sent = set(re.findall(r"^!(.+)", (ROOT / ".dockerignore").read_text(), re.MULTILINE))
    assert sent >= set(settings["tool"]["hatch"]["build"]["targets"]["wheel"]["only-include"])
