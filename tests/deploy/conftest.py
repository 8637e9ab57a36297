import pytest

from tests.deploy import files


@pytest.fixture(scope="session")
def deploy(tmp_path_factory):
    """A copy of deploy/ with new secrets, the same for Compose and Kubernetes."""
    folder = files.copy(tmp_path_factory.mktemp("checkout"))
    files.run(folder / "new-secrets", folder / ".env")
    (folder / "kubernetes/.env").write_text((folder / ".env").read_text())
    return folder


@pytest.fixture(scope="session")
def compose(deploy):
    return files.compose(deploy)


@pytest.fixture(scope="session")
def kubernetes(deploy):
    return files.kubernetes(deploy)


@pytest.fixture(scope="session")
def compose_containers(compose):
    return {name: files.service_container(each) for name, each in compose["services"].items()}


@pytest.fixture(scope="session")
def kubernetes_containers(kubernetes):
    workloads = files.workloads(kubernetes)
    return {name: files.pod_container(w, kubernetes["Secret"]) for name, w in workloads.items()}


@pytest.fixture(params=["compose", "kubernetes"])
def containers(request):
    return request.getfixturevalue(f"{request.param}_containers")
