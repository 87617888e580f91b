/* Empty on purpose: the original only chose which version of Windows to build for. */
