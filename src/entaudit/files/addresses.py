"""Whether an address is on this machine, and which proxy leads to it."""

from ipaddress import ip_address
from typing import NamedTuple
from urllib.parse import urlsplit


class ProxySetting(NamedTuple):
    variable: str
    """The name to show. The address may hold a password."""
    url: str


def is_local(url: str) -> bool:
    host = urlsplit(url).hostname or ""
    try:
        address = ip_address(host)
    except ValueError:
        return host == "localhost"
    return address.is_loopback or address.is_unspecified


def proxy_for(url: str) -> ProxySetting | None:
    """The proxy that the environment names for this address, if any.

    A local address has none, since a proxy would take its requests off the machine.
    """
    from urllib.request import getproxies, proxy_bypass  # slow to load

    address, proxies = urlsplit(url), getproxies()
    scheme = address.scheme if proxies.get(address.scheme) else "all"
    if not proxies.get(scheme) or is_local(url) or proxy_bypass(address.netloc):
        return None
    proxy = proxies[scheme].strip()
    if "://" not in proxy:
        proxy = f"http://{proxy}"
    elif proxy.startswith("socks://"):  # as GNOME writes it
        proxy = proxy.replace("socks://", "socks5://", 1)
    return ProxySetting(f"{scheme.upper()}_PROXY", proxy)
