"""Building MONAI's U-Net."""

import torch
from monai.networks.nets import UNet

from bonequant.settings.segmenting import NetworkSettings, SegmenterSpec


def build_network(settings: NetworkSettings) -> torch.nn.Module:
    """An untrained network. It gives logits."""
    unet = UNet(
        spatial_dims=settings.dimensions,
        in_channels=settings.in_channels,
        out_channels=settings.head or settings.out_channels,
        channels=settings.channels,
        strides=settings.strides,
        num_res_units=settings.residual_units,
        norm=settings.norm,
        act=("relu", {"inplace": True}),
    )
    if not settings.head:
        return unet
    convolution = torch.nn.Conv2d if settings.dimensions == 2 else torch.nn.Conv3d
    return torch.nn.Sequential(unet, convolution(settings.head, settings.out_channels, 1))


def class_scores(
    network: torch.nn.Module, spec: SegmenterSpec, slabs: torch.Tensor
) -> torch.Tensor:
    """Logits for slabs, both as batch, channel, slice, row, column, whether in 2D or 3D."""
    layout = memory_format(spec.network.dimensions)
    if spec.network.dimensions == 3:
        return network(slabs.contiguous(memory_format=layout))
    return network(slabs[:, 0].contiguous(memory_format=layout)).unflatten(1, (spec.classes, -1))


def memory_format(dimensions: int) -> torch.memory_format:
    """Channels last, which convolutions run fastest on."""
    return torch.channels_last if dimensions == 2 else torch.channels_last_3d
