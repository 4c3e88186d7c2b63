import timm
import torch

from tagwell.model.backbones.token_merging import MergingBlocks


def blocks_and_tokens():
    torch.manual_seed(0)
    blocks = timm.create_model("test_vit").blocks.eval().requires_grad_(False)
    return blocks, torch.randn(2, 16, 64)


def test_without_merges_the_blocks_are_timms_own_under_the_same_names():
    blocks, tokens = blocks_and_tokens()
    merging = MergingBlocks(blocks, [0] * len(blocks))
    torch.testing.assert_close(merging(tokens), blocks(tokens))
    assert merging.state_dict().keys() == blocks.state_dict().keys()


def test_merging_equal_tokens_changes_nothing_and_each_patch_keeps_its_place():
    blocks, tokens = blocks_and_tokens()
    tokens[0, [0, 4, 10]] = tokens[0, [7, 7, 3]]
    tokens[1, [2, 6, 14]] = tokens[1, [1, 9, 11]]
    torch.testing.assert_close(MergingBlocks(blocks, [0, 3, 0, 0, 0, 0])(tokens), blocks(tokens), atol=1e-4, rtol=0)


def test_each_merge_leaves_that_many_tokens_fewer():
    blocks, tokens = blocks_and_tokens()
    merged = MergingBlocks(blocks, [0, 4, 0, 4, 0, 2])(tokens)
    assert [len(photo.unique(dim=0)) for photo in merged] == [6, 6]
