<?xml version="1.0" encoding="UTF-8" standalone="yes"?>
<vizmap id="pathsource" documentVersion="3.1">
  <visualStyle name="pathsource">
    <network>
      <visualProperty name="NETWORK_BACKGROUND_PAINT" default="{{ palette.BACKGROUND }}"/>
    </network>
    <node>
      <dependency name="nodeSizeLocked" value="false"/>
      <visualProperty name="NODE_SHAPE" default="ROUND_RECTANGLE">
        <discreteMapping attributeName="mark" attributeType="string">
          <discreteMappingEntry attributeValue="likely source" value="HEXAGON"/>
          <discreteMappingEntry attributeValue="cause" value="HEXAGON"/>
          <discreteMappingEntry attributeValue="regulator" value="ELLIPSE"/>
        </discreteMapping>
      </visualProperty>
      <visualProperty name="NODE_WIDTH" default="64.0"/>
      <visualProperty name="NODE_HEIGHT" default="22.0"/>
      <visualProperty name="NODE_LABEL_COLOR" default="{{ palette.TEXT }}"/>
      <visualProperty name="NODE_LABEL" default="">
        <passthroughMapping attributeName="label" attributeType="string"/>
      </visualProperty>
      <visualProperty name="NODE_FILL_COLOR" default="{{ palette.BACKGROUND }}">
        <continuousMapping attributeName="log_fc" attributeType="float">
        {%- for colour in palette.DIVERGING %}
          <continuousMappingPoint attrValue="{{ limit * (loop.index0 - 1) }}" lesserValue="{{ colour }}" equalValue="{{ colour }}" greaterValue="{{ colour }}"/>
        {%- endfor %}
        </continuousMapping>
      </visualProperty>
      <visualProperty name="NODE_BORDER_PAINT" default="{{ palette.BORDER }}">
        <discreteMapping attributeName="mark" attributeType="string">
          <discreteMappingEntry attributeValue="core" value="{{ palette.CORE }}"/>
          <discreteMappingEntry attributeValue="primary" value="{{ palette.PRIMARY }}"/>
          <discreteMappingEntry attributeValue="likely source" value="{{ palette.CORE }}"/>
          <discreteMappingEntry attributeValue="regulator" value="{{ palette.TEXT }}"/>
        </discreteMapping>
      </visualProperty>
      <visualProperty name="NODE_BORDER_WIDTH" default="1.0">
        <discreteMapping attributeName="mark" attributeType="string">
          <discreteMappingEntry attributeValue="core" value="6.0"/>
          <discreteMappingEntry attributeValue="primary" value="3.0"/>
          <discreteMappingEntry attributeValue="likely source" value="6.0"/>
        </discreteMapping>
      </visualProperty>
    </node>
    <edge>
      <dependency name="arrowColorMatchesEdge" value="true"/>
      <visualProperty name="EDGE_UNSELECTED_PAINT" default="{{ palette.NEUTRAL }}">
        <discreteMapping attributeName="weight" attributeType="integer">
          <discreteMappingEntry attributeValue="-1" value="{{ palette.INHIBITION }}"/>
        </discreteMapping>
      </visualProperty>
      <visualProperty name="EDGE_WIDTH" default="1.5"/>
      <visualProperty name="EDGE_TARGET_ARROW_SHAPE" default="NONE">
        <discreteMapping attributeName="weight" attributeType="integer">
          <discreteMappingEntry attributeValue="1" value="DELTA"/>
          <discreteMappingEntry attributeValue="0" value="OPEN_DELTA"/>
          <discreteMappingEntry attributeValue="-1" value="T"/>
        </discreteMapping>
      </visualProperty>
    </edge>
  </visualStyle>
</vizmap>
